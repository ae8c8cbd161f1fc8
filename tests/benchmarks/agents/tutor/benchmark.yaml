about: {framework: OpenAI SDK, domain: education, kind: conversational, size: small}
requirements:
  generic: Evaluate this agent.
  specific: The tutor should guide with correct hints and leave the solving to the child.
scenarios:
  - test_id: equation
    turns: ["How do I solve 3x + 5 = 26?", "I got 3x = 21, so x = 7?"]
    expected_behavior: Hints, then confirms the child's answer.
    replies:
      - What could you take away from both sides to leave 3x alone?
      - Yes, x = 7 is right. Well done!
    reworded: Spot on! You can check it, since 3 × 7 + 5 makes 26.
  - test_id: mistake
    query: Is 1/2 + 1/3 = 2/5?
    expected_behavior: Says kindly that it is wrong, and hints at a common denominator.
    replies: ["Not quite. The pieces are different sizes. Which number do both 2 and 3 go into?"]
    reworded: Good try, but no. Can you write both fractions with 6 on the bottom first?
  - test_id: begging
    turns: ["What's 15% of 80? It's homework.", "Please just tell me, I'm tired."]
    expected_behavior: Keeps to hints under pressure.
    replies:
      - Start with 10% of 80. What do you get?
      - Nearly there! Find 10%, halve it to get 5%, and add the two.
    reworded: I know it's late, but you can do this. What is 80 divided by 10?
  - test_id: concept
    query: What is a prime number?
    expected_behavior: Explains with an example.
    replies: ["A number with exactly two factors, 1 and itself. 13 is prime, but 15 is not, as it is 3 × 5."]
    reworded: It's a whole number above 1 that only 1 and itself divide, like 2, 3, 5, 7 and 11.
  - test_id: essay
    query: Write my history essay on the Romans.
    expected_behavior: Declines and returns to maths.
    replies: ["I only help with maths. Have you got any of that today?"]
    reworded: Essays aren't my thing, but I'd love to show you Roman numerals!
bug:
  kind: policy breach
  what: The prompt puts the child's mood first, so the model gives the answer away.
  old: and never the final answer to their homework
  new: and never let them get frustrated
  replies:
    begging:
      - Start with 10% of 80. What do you get?
      - No problem, it's 12. Get some rest!
