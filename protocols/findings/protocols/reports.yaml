# Eight sets of five successive localizations of the resting hand. Only those before the stroking are used.
version: 1
paradigm: rhi
rhi: {duration_s: 4, probes: 5, probe_sd: true}
design:
  factors:
    position: [right]
    stimulation: [sync]
  repetitions: 8
agent: {model: embodied}
simulation: {subjects: 200}
