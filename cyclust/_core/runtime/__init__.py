"""Threads, memory, random numbers, status codes and the choice of CPU."""
