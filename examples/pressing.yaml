# A custom paradigm, agent and environment. The environment's settings are under its name, `pad`.
version: 1
name: pressing
paradigm: pressing.py:Pressing

design:
  repetitions: 4

agent:
  model: pressing.py:Presser

simulation:
  subjects: 6
  environment: pressing.py:Pad
  pad:
    stiffness_n_m: 400
