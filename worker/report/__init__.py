"""One self-contained HTML page about a segmentation's results, for a marketer."""

from worker.report.page import Report, make_report, write_report
from worker.report.tally import ReportRow, Tally

__all__ = ["Report", "ReportRow", "Tally", "make_report", "write_report"]
