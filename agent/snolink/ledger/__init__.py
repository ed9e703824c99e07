"""The ledger remembers what each document has published, so that a correction retracts what no longer holds.

Events may come late, twice or out of order, and the same resources must stand in the end. So a document's entry
keeps its notes and deletions in their true order, and after each event works out anew what should be published:

    apply.apply(stored entry, event)
      1. namesakes    Which patient's document with this id is meant?
      2. decisions    Is the event new, late or ambiguous? `ordering` and `refiling` tell, and put it in the `history`.
      3. amendments   How does the document now read, with its addenda and corrections?
      4. reconcile    How does that differ from what stands `published`? Publish and retract the difference.
      5. output       The FHIR resources.

An entry cannot read another. It forwards events instead: see `addenda` and `groups`. `merges` and `moves` follow
merged patient ids, and `excerpts` rejects a change to only some of a note's rows. `records` and `entry` are the stored
formats, and `format_1` reads those of release 0.1.0.

The words:

    document    All that is sent under one document id for one patient.
    note        One message's text for a document, linked (`Content`): all of it, an addendum or a correction.
    part        What a correction can replace on its own: in HL7, the values of one OBX-3.
    scope       A string that names a document and its patient. Resource ids are made from it, and within one
                entry "another scope" means "another patient".
    withdraw    What a sender does to a document. The ledger then retracts its resources, as `entered-in-error`.
    stand       A resource stands, or is live, from when it is published until it is retracted.
    stale       Older than what the entry already has.
    tie         Neither of two versions is older: they are equal, or they have no field in common.
    refile      To cancel a note that is under the wrong patient, and send it again for the right one.
    namesake    Another patient's document that happens to have the same id.
    twin        A FHIR DiagnosticReport and a DocumentReference with one text. Only one of them is published.
    stray       An addendum that names another patient than its document does.
    home        The patient id that survives all merges, under which a note is published.
"""
