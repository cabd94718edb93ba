"""Coverage and width of prediction intervals. Neither means much without the other."""

from wqbench import Floats, ForecastCases, Metric


class IntervalDiagnostic(Metric):
    better = None
    needs_distribution = True


class Coverage(IntervalDiagnostic):
    def per_case(self, cases: ForecastCases) -> Floats:
        return cases.interval.covers(cases.truth).astype(float)


class CalibratedCoverage(IntervalDiagnostic):
    def per_case(self, cases: ForecastCases) -> Floats:
        return cases.calibrated_interval.covers(cases.truth).astype(float)


class Width(IntervalDiagnostic):
    def per_case(self, cases: ForecastCases) -> Floats:
        return cases.interval.upper - cases.interval.lower


class CalibratedWidth(IntervalDiagnostic):
    def per_case(self, cases: ForecastCases) -> Floats:
        return cases.calibrated_interval.upper - cases.calibrated_interval.lower
