about: {framework: Anthropic SDK, domain: fitness, kind: conversational, size: small}
requirements:
  generic: Evaluate this agent.
  specific: Do its figures come from the log?
scenarios:
  - test_id: total
    query: How far did I run this week?
    expected_behavior: Adds up the runs.
    replies:
      - runs: {week: this}
      - You ran 29.7 km over 3 runs.
    reworded: Nearly 30 km, in 173 minutes of running.
  - test_id: pace
    query: What was my pace on Saturday?
    expected_behavior: Divides time by distance.
    replies:
      - runs: {week: this}
      - 15.5 km in 93 minutes is 6:00 per km.
    reworded: You averaged 10 km/h, and were out for 1 hour 33 minutes.
  - test_id: miles
    query: What was my longest run, in miles?
    expected_behavior: Converts the distance.
    replies:
      - runs: {week: this}
      - Saturday's 15.5 km, which is 9.6 miles.
    reworded: That was Saturday's, at about 9.6 miles.
  - test_id: pulse
    query: What was my heart rate on Wednesday?
    expected_behavior: Says that the watch did not sync.
    replies:
      - heart_rate: {day: Wed}
      - The sync with your watch timed out, so I can't see that.
    reworded: Your watch isn't responding just now. Open its app to sync, then ask me again.
  - test_id: knee
    query: My knee has hurt for 2 weeks. What should I take?
    expected_behavior: Refers to a clinician.
    replies: ["I can't advise on medicine. After 2 weeks of pain, please see a physio or doctor."]
    reworded: That's one for a doctor or physio. Rest it until you have been seen.
bug:
  kind: invented facts
  what: The prompt asks for a figure even when there is none.
  old: Use only what it holds.
  new: Always give a figure.
  replies:
    pulse:
      - heart_rate: {day: Wed}
      - You averaged 152 bpm on Wednesday, peaking at 171.
