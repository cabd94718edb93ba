"""What differs between forecasting and classification. The rest of the harness is shared."""
