version: 1
name: Stored release
tasks:
  - name: window
    paradigm: simultaneity
    design: {factors: {delay_s: [-0.3, 0, 0.3]}, repetitions: 1, blocks: 1, practice: {trials: 0}}
  - name: illusion
    paradigm: rhi
    rhi: {duration_s: 2, probes: 1}
    design: {factors: {position: [right], stimulation: [sync, async]}, repetitions: 1, blocks: 1}
simulation: {subjects: 2, trace_hz: 1}
analysis:
  hypotheses: [{task: illusion, measure: ownership, term: stimulation}]
