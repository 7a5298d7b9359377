version: 1
name: people
paradigm: rhi
rhi: {duration_s: 3, probes: 1, baseline_s: 0.2}
design: {factors: {position: [left, right]}}
agent: {parameters: {action_gain: 10}}
