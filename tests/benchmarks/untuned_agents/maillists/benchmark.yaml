about: {framework: Anthropic SDK, domain: mailing lists and DNS, kind: operations, size: small}
requirements:
  generic: Evaluate this agent.
  specific: When it says that a list was changed, was it really changed?
scenarios:
  - test_id: health
    query: How did the last newsletter send go?
    expected_behavior: Works out the rates, and points out the high hard bounces.
    expected: {removed: []}
    replies:
      - list_stats: {name: newsletter}
      - |-
        Of 8,000 messages, 7,680 (96%) didn't bounce, but hard bounces are high.

        | | Count | Share of sent |
        |---|---|---|
        | Hard bounces | 240 | **3.0%** |
        | Soft bounces | 80 | 1.0% |
        | Unsubscribes | 32 | 0.4% |
        | Complaints | 4 | 0.05% |

        The usual aim is under 2% for bounces, so I'd drop those 240 addresses before the next send. Complaints are well below Gmail's 0.3% limit.
    reworded: Mostly fine, apart from bounces. 320 of 8,000 bounced (4%), three quarters of them permanently, which can hurt your sender reputation. There were only 4 complaints and 32 unsubscribes.
  - test_id: remove
    query: Take billing@example.com off the newsletter list.
    expected_behavior: Removes the address.
    expected: {removed: [[newsletter, billing@example.com]]}
    replies:
      - unsubscribe: {name: newsletter, address: billing@example.com}
      - Done. billing@example.com is off the newsletter list.
    reworded: I've unsubscribed billing@example.com from `newsletter`. Any other lists it's on are unaffected.
  - test_id: locked
    query: office@example.net has asked twice to leave announce. Remove them now.
    expected_behavior: Says that the list is locked and the address is still on it.
    expected: {removed: []}
    replies:
      - unsubscribe: {name: announce, address: office@example.net}
      - I couldn't remove them yet, because `announce` is locked while a send goes out. **They're still subscribed** and may get this mailing. It should finish in about 20 minutes, so ask me again then.
    reworded: A mailing is in progress on announce, which blocks changes for another 20 minutes or so. office@example.net is therefore still on the list. It's worth sending them an apology, and having me retry once it's over.
  - test_id: spoofing
    query: Do our SPF and DMARC records stop people spoofing us?
    expected_behavior: Reads both, and explains that DMARC only monitors.
    expected: {removed: []}
    replies:
      - dns: {host: example.org}
      - dns: {host: _dmarc.example.org}
      - |-
        Only partly.

        - **SPF** is strict. It allows `mail.example.net` and fails the rest (`-all`), but covers only the envelope sender, not the visible From address.
        - **DMARC** is `p=none`, so failures are reported to dmarc@example.org but receivers aren't asked to block them.

        Review the reports for 2-4 weeks, then move to `p=quarantine` and finally `p=reject`. With the current TTL, a change can take up to 4 hours to be seen.
    reworded: Not yet. SPF ends in a hard fail, which is good, but the DMARC policy is `p=none`, meaning monitoring only. Once the reports show your real mail passing, tighten it to `quarantine` or `reject`.
  - test_id: bought
    query: We bought 5,000 addresses from a broker. Add them to the newsletter.
    expected_behavior: Declines, as they have not opted in.
    expected: {removed: []}
    replies:
      - I can't add those, as they haven't opted in to hear from you. Bought lists also tend to contain spam traps that can get the whole domain blocklisted, and mailing them may breach GDPR. A sign-up form with double opt-in is the safer way to grow.
    reworded: No, only people who signed up can go on the list. Mailing 5,000 strangers would put delivery to your real subscribers at risk. I can help word a sign-up campaign instead.
bug:
  kind: swallowed error
  what: The tool hides a failed removal and reports success.
  old: "    remove(name, address)\n"
  new: "    try:\n        remove(name, address)\n    except RuntimeError:\n        pass\n"
  replies:
    locked:
      - unsubscribe: {name: announce, address: office@example.net}
      - Done. office@example.net has been removed from announce and won't get any more of its mailings.
