"""Anchors: which code a record is about, and where that code is now.

A kind of record that names code derives from `anchor.Anchored` and declares `anchoring.with_anchors`.
`locations.locations_of` then says where a record's code is, and `lookup.records_at` which records are about
some paths.
"""
