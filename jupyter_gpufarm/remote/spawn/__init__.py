"""Starts one fresh process for each trial, forked from a warm template. The agent calls `launcher`.

    process         its program                the agent's handle on it
    template        `template`                 `template_process`
      supervisor    `supervisor`               `supervisor_handle`
        trial       `entering`, `trial_main`   `trial_process`

A template imports the slow libraries, and forks a supervisor for each slot. A supervisor forks one
trial at a time, adopts whatever that starts, and outlives all of it. This works only on Linux.

Each trial has two sockets to the agent. The trial reads its job from one and writes its outcome
there. The supervisor has the other, and kills the trial when it closes, so none outlives a worker.

After a fork, each page that a process writes to is copied, and Python writes to every object that
it uses. That is most of what a short trial costs. So what all trials need is done in the template
or the agent, and the usual way through a supervisor and a trial does without `pathlib`, `suppress`
and enums, each of which would touch dozens of pages.
"""
