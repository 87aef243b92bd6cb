"""Identification against linear ARX and SysIdentPy."""
