"""What a `drive` script calls. It runs in the sandbox as the package `rebut_drive`, and imports nothing of rebut's."""
