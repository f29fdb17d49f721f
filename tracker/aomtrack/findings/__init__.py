"""From results to a report: tables of events and of people, a page, and ELAN files."""
