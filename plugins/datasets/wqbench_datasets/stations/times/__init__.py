"""When each reading was taken: from the columns that tell the time to one steady clock."""
