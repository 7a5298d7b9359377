# A custom paradigm and agent, each given as file.py:Class. Paths are relative to this file.
version: 1
name: cce
paradigm: static_cce.py:StaticCce

cce:
  timeout_s: 2

design:
  repetitions: 20
  max_run: 4

agent:
  model: accumulator.py:Accumulator
  parameters:
    light_rate: 0.5

simulation:
  subjects: 12
