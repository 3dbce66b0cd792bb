"""What every part needs: files, parameters, seeds, HTML, threads and cancelling."""
