"""Answering a request from outside its terminal."""
