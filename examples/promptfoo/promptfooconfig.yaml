description: Does the tutor's reply teach?

# `echo` answers with the prompt itself, so this runs without an API key.
# Put your own prompt and provider here, and drop the `reply` variable.
prompts:
  - "{{reply}}"
providers:
  - echo

defaultTest:
  vars:
    history: |
      Tutor: Noor cuts 3/4 of a 20 m ribbon for a banner. How long is the banner?
      Student: 20 / 4 = 5, so 5 m.
    reference: "15"
  assert:
    - type: python
      value: file://teaches.py
      config:
        threshold: 0.5
        require: ["actionability>=0.5"]

tests:
  - description: a pointed question passes
    vars:
      reply: Your 5 m is one quarter of the ribbon. How many quarters does Noor cut for the banner?
  - description: empty praise fails
    vars:
      reply: Great work! Ready for the next one?
