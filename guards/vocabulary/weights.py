"""What each mark of a contest between two cells weighs. `tests/benchmarks/binding.py` writes this file."""

_TABLE = """
+above.far=-0.5 +above.mid=0.9 +above.near=-0.1 +below.mid=0.4 +below.near=-1.0 +call.far=-0.2 +call.mid=-0.5
+call.near=0.2 +common.far=-0.3 +common.mid=-0.3 +id.far=0.5 +id.mid=-0.2 +id.near=0.5 +label.far=-0.3 +label.mid=0.2
+label.near=0.9 +number.far=0.3 +number.mid=0.7 +number.near=0.9 +ring0=0.7 +ring1=-0.3 +ring2=0.2 +ring3=-0.1
+ring5=0.1 +ring6=-0.3 +ring7=-0.3 +row.far=-0.3 +row.mid=0.5 +row.near=0.9 +synonym.near=-0.2 +time.far=0.5
+time.near=0.6 +title.far=0.2 +title.near=1.0 +unsaid=-0.8 -above.mid=-0.3 -above.near=0.4 -below.mid=-0.4
-below.near=0.2 -call.far=0.2 -call.near=0.4 -common.far=0.2 -common.mid=0.1 -common.near=-0.2 -id.mid=0.2
-label.mid=0.4 -label.near=-0.6 -number.far=-0.4 -number.mid=-0.6 -number.near=-1.0 -ring0=-0.8 -ring1=-0.2 -ring2=-0.4
-ring3=-0.3 -ring4=-0.7 -ring5=-0.3 -ring6=-0.2 -row.mid=-0.4 -row.near=-0.2 -synonym.near=-0.4 -time.far=-0.7
-time.mid=0.1 -title.far=-0.2 -title.near=-0.1 -unsaid=0.3 -word.far=0.2 clear=0.2 distant=0.3 exchanged=1.0
farther=-0.6 field=-1.5 field.adjacent=0.8 field.advised=0.3 field.digits=0.5 field.distant=-0.1 field.exchanged=0.9
field.farther=-0.4 field.id=-0.2 field.lines=-0.2 field.listed=-0.6 field.nearer=-0.4 field.own_named=-0.6
field.plain=0.4 field.small=0.1 field.taken=-0.4 field.time=0.1 field.told=-0.1 field.told_beside=-0.4 field.twice=0.8
field.undefended=-0.3 field.units=0.3 field.unlabelled=-0.7 inexact=-0.6 lines=0.2 listed=-0.3 nearer=0.2 newer=-0.3
older=-0.8 other=-2.2 other.advised=-0.2 other.clear=0.2 other.digits=-0.3 other.distant=0.5 other.exchanged=-0.2
other.farther=-0.4 other.inexact=0.3 other.lines=0.3 other.listed=-0.1 other.named=-0.3 other.nearer=-0.2
other.newer=-0.3 other.older=-0.1 other.plain=0.3 other.prose=0.6 other.taken=0.3 other.time=-0.2 other.told=0.1
other.told_beside=-0.1 other.twice=-0.5 other.undefended=-0.3 other.units=0.3 other.unlabelled=-0.2 other.unlike=0.3
other.whole_title=-0.2 own_named=-0.3 own_title=-0.3 plain=1.6 prose=0.4 record=-2.4 record.adjacent=-0.7
record.advised=-0.1 record.digits=-0.2 record.exchanged=0.3 record.farther=0.1 record.id=0.2 record.inexact=-0.9
record.lines=0.2 record.listed=0.4 record.named=0.2 record.nearer=0.8 record.older=-0.7 record.own_named=0.3
record.own_title=-0.3 record.plain=1.0 record.prose=-0.2 record.sizes=-0.1 record.small=-0.3 record.taken=-0.4
record.told=-0.5 record.twice=0.2 record.undefended=0.1 record.units=-0.6 record.unlabelled=0.4 record.unlike=-0.2
record.whole_title=0.8 small=-0.2 taken=-0.5 time=-0.2 told=-0.5 told_beside=-0.6 twice=0.5 undefended=-0.5
unlabelled=-0.6 unlike=0.2 whole_title=0.6
"""
WEIGHTS = {name: float(size) for name, _, size in (entry.partition("=") for entry in _TABLE.split())}
