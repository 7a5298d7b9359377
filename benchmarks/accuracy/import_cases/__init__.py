"""Simulated studies with known values, written as files of each format, and an oracle for their import.

The study `import_accuracy` and `tests/dataset/importing/test_import_properties.py` share this package.
Its writers follow each tool's own output and the manual, and use none of the importer's format definitions.
"""
