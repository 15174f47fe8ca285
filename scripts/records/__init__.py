"""What has been measured, kept in docs/measured, and the pages that are written from it."""
