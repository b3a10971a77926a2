"""One fresh process per trial, forked from a warm template. Linux only.

    agent       `launcher` keeps a `template_process` a runtime, and a `trial_process` a trial
      template  has imported the slow libraries (`warming`), and forks a supervisor for each slot
        supervisor  forks a trial, adopts whatever that starts, and outlives all of it
          trial `entering`, then `runner`: load, seed, call, collect, exit

Each trial has two sockets to the agent. The trial reads its job from one and writes its outcome
there. The supervisor has the other, and kills the trial when it closes, so nothing outlives a worker.

After a fork, each page that a process writes to is copied, and Python writes to every object that
it uses. That is most of what a short trial costs. So what all trials need is done in the template
or the agent, and the usual way through a supervisor and a trial does without `pathlib`, `suppress`
and enums, each of which would touch dozens of pages.
"""
