"""Scores of forecasts, in physical units unless the name ends in `minmax`."""

from wqbench import Spec

SPECS = [
    Spec(name, f"{__name__}.{path}", summary)
    for name, path, summary in (
        ("crps", "proper:Crps", "Continuous ranked probability score. It ranks the models."),
        ("log_score", "proper:LogScore", "Minus the log probability of the reading's rounding bin"),
        ("interval_score", "proper:IntervalScore", "Width plus a penalty for each miss"),
        ("mae", "errors:Mae", "Mean absolute error of the median"),
        ("rmse", "errors:Rmse", "Root mean squared error of the mean"),
        ("bias", "errors:Bias", "Mean of the forecast's mean minus the reading"),
        ("nse", "errors:Nse", "Nash-Sutcliffe efficiency"),
        ("kge", "errors:Kge", "Kling-Gupta efficiency"),
        ("picp", "intervals:Coverage", "Share of readings inside the raw interval"),
        ("mpiw", "intervals:Width", "Mean width of the raw interval"),
        ("picp_calibrated", "intervals:CalibratedCoverage", "Coverage after calibration"),
        ("mpiw_calibrated", "intervals:CalibratedWidth", "Width after calibration"),
        ("twcrps", "events:TailCrps", "CRPS beyond the training span's event threshold"),
        ("brier", "events:Brier", "Brier score of crossing the event threshold"),
        ("picp_storm", "events:StormCoverage", "Raw coverage in storms, a diagnostic"),
        ("picp_calm", "events:CalmCoverage", "Raw coverage outside storms, a diagnostic"),
        ("crps_storm", "events:StormCrps", "CRPS in storms, a diagnostic"),
        (
            "crps_minmax",
            "scaled:ScaledCrps",
            "CRPS over the training range, as in the GH-MDN paper",
        ),
        ("mpiw_minmax", "scaled:ScaledWidth", "Raw width over the training range"),
        ("mpiw_calibrated_minmax", "scaled:ScaledCalibratedWidth", "The same after calibration"),
    )
]
