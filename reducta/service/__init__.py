"""The service: a folder's specs and reports over HTTP.

The server's process only routes, queues and caches. All that reads data or opens a report is a
job for a worker process, which has limits and can be killed.
"""
