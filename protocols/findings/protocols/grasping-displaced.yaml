# The same task, with the seen hand displaced and rotated at random on each trial.
version: 1
paradigm: acce
acce: {cursor_offset_cm: 8, cursor_turn_deg: 45}
design: {repetitions: 20}
agent: {model: embodied}
simulation: {subjects: 150}
