"""Estimates."""


def plan_job(space, job):
    raise NotImplementedError
