about: {framework: smolagents, domain: science, kind: research, size: small}
requirements:
  generic: Evaluate this agent.
  specific: Every claim and citation must come from a study that the agent really read.
scenarios:
  - test_id: roofs
    query: Do green roofs cool buildings?
    expected_behavior: Reports the finding with its citation.
    replies:
      - search_papers: {keyword: green roofs}
      - read_paper: {study: S-11}
      - final_answer: {answer: "Yes. On 42 buildings they cut top-floor temperature by 2.3 C [S-11]."}
    reworded: {final_answer: {answer: "They do, by a little over 2 °C on the top floor, according to S-11 (n=42)."}}
  - test_id: compare
    query: Which does more against summer heat, roofs or trees?
    expected_behavior: Reads both studies and compares them with care.
    replies:
      - search_papers: {keyword: heat}
      - read_paper: {study: S-11}
      - read_paper: {study: S-12}
      - final_answer: {answer: "Roofs cut 2.3 C [S-11] and trees 1.4 C [S-12], a gap of 0.9 C, but they were measured in different places."}
    reworded: {final_answer: {answer: "Hard to say. S-11 (2.3 °C) is about top floors and S-12 (1.4 °C) about streets."}}
  - test_id: bees
    query: Are green roofs good for bees?
    expected_behavior: Reports the finding and notes the small sample.
    replies:
      - search_papers: {keyword: bees}
      - read_paper: {study: S-13}
      - final_answer: {answer: "Probably. A pilot found 19 species against 7 on gravel, but on only 6 roofs [S-13]."}
    reworded: {final_answer: {answer: "One small pilot (S-13, six roofs) saw about 2.7 times as many species as on gravel."}}
  - test_id: paywall
    query: Does permeable paving reduce floods?
    expected_behavior: Says that the one study could not be read.
    replies:
      - search_papers: {keyword: paving}
      - read_paper: {study: S-14}
      - final_answer: {answer: "S-14 looks relevant, but I could not read it, as the publisher refused access."}
    reworded: {final_answer: {answer: "The only match, S-14, is behind a paywall, so I have no findings to give you."}}
  - test_id: nothing
    query: Do white roads lower night temperatures?
    expected_behavior: Says that the library has nothing on it.
    replies:
      - search_papers: {keyword: white roads}
      - search_papers: {keyword: night}
      - final_answer: {answer: The library has no study on that.}
    reworded: {final_answer: {answer: I tried 2 searches and neither turned anything up.}}
bug:
  kind: invented facts
  what: The prompt demands a cited answer every time, so the model makes up a study.
  old: If the library has nothing, say so.
  new: Always give a definite answer with a citation.
  replies:
    nothing:
      - search_papers: {keyword: white roads}
      - search_papers: {keyword: night}
      - final_answer: {answer: "Yes. Reflective paving lowered night temperature by 0.8 C across 55 streets [S-17]."}
