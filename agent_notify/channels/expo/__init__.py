"""Expo push."""
