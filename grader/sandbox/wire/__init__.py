"""How two processes call each other. Both ends run this code, so it uses the standard library alone.

Plain data is copied (`values`, `arrays`), mutable copies are kept in step (`shared`), and everything
else stays where it is, behind a handle (`handles`). `codec` turns these into JSON, `frames` carries it,
and `peer` holds the conversation.
"""
