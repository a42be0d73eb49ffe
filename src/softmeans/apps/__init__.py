"""The end-to-end jobs: tables, images and video."""
