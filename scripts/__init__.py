"""Set-up, checks and screenshots: for working on the add-on, and no part of it."""
