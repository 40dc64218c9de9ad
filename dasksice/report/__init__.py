"""Self-contained HTML pages for a run and for a sweep."""

from dasksice.report.pages import run_page, sweep_page

__all__ = ["run_page", "sweep_page"]
