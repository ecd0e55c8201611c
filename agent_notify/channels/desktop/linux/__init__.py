"""Banners on Linux."""
