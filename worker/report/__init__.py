"""One self-contained HTML page about a segmentation's results, for a marketer."""

from worker.report.page import write_report
from worker.report.tally import ReportRow

__all__ = ["ReportRow", "write_report"]
