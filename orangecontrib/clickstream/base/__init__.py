"""What every part needs: errors, progress, threads, safe writing and number formats."""
