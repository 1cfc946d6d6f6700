"""The weights of a contest between two cells. `tests/benchmarks/binding.py` writes this file."""

_TABLE = """
+above.far=-0.14 +above.mid=0.24 +below.mid=0.08 +below.near=-0.23 +call.far=-0.10 +call.mid=-0.22 +common.asked=0.09
+common.far=-0.23 +common.mid=0.07 +id.asked=0.08 +id.far=-0.11 +id.mid=-0.24 +id.near=0.07 +label.asked=-0.14
+label.far=-0.21 +label.mid=-0.13 +label.near=0.51 +name.asked=0.08 +name.elsewhere=-0.41 +name.far=-0.09 +name.mid=0.07
+name.near=0.26 +number.asked=-0.12 +number.far=0.13 +number.mid=0.41 +number.near=0.39 +ring0=0.52 +ring1=-0.06
+ring2=0.24 +ring3=-0.07 +ring5=-0.07 +ring6=-0.28 +ring7=-0.13 +row.asked=-0.28 +row.far=-0.11 +row.mid=0.35
+row.near=0.29 +shown=-0.08 +synonym.near=-0.24 +time.asked=-0.08 +time.far=0.21 +time.near=0.20 +title.far=0.18
+title.mid=-0.07 +title.near=0.45 +unsaid=-0.44 +word.asked=-0.11 +word.far=-0.19 +word.mid=-0.14 +word.near=0.17
-above.asked=0.10 -above.far=-0.09 -above.mid=-0.17 -below.asked=-0.09 -below.far=0.06 -below.mid=-0.20 -below.near=0.09
-call.asked=0.25 -call.far=-0.20 -call.mid=-0.15 -common.far=-0.10 -common.mid=-0.18 -common.near=-0.21 -id.asked=0.06
-id.near=0.18 -label.far=0.22 -label.mid=0.42 -label.near=-0.32 -name.asked=0.05 -name.mid=-0.11 -name.nowhere=0.08
-number.far=-0.11 -number.mid=-0.33 -number.near=-0.36 -ring0=-0.27 -ring1=-0.22 -ring2=-0.25 -ring3=-0.13 -ring4=-0.20
-ring5=0.08 -ring6=-0.06 -ring7=0.15 -row.asked=-0.08 -row.far=-0.05 -row.mid=-0.37 -row.near=-0.20 -shown=0.09
-synonym.near=-0.06 -time.asked=-0.08 -time.far=-0.16 -time.mid=-0.10 -time.near=-0.08 -title.asked=-0.06
-title.mid=-0.12 -title.near=0.10 -unsaid=0.16 -word.asked=0.20 adjacent=0.27 advised=-0.09 by_name=0.27
by_own_name=-0.33 clear=0.11 digits=-0.08 exchanged=0.62 farther=-0.24 field=-2.06 field.adjacent=0.53
field.advised=0.07 field.digits=0.08 field.distant=-0.11 field.exchanged=0.42 field.farther=-0.20 field.id=-0.07
field.inexact=-0.06 field.lines=-0.16 field.listed=-0.36 field.nearer=0.15 field.one_word=0.19 field.own_named=-0.32
field.plain=0.40 field.quoted=-0.06 field.sizes=-0.09 field.taken=-0.25 field.told=-0.21 field.told_beside=-0.21
field.told_near=-0.08 field.twice=0.53 field.undefended=-0.21 field.units=0.15 field.unlabelled=-0.22 inexact=-0.32
lines=0.09 listed=-0.24 named=0.09 nearer=0.40 newer=-0.18 older=-0.39 one_word=-0.28 other=-2.65
other.by_own_name=-0.06 other.clear=-0.07 other.digits=-0.16 other.distant=0.15 other.farther=0.08 other.inexact=0.05
other.lines=0.26 other.listed=0.11 other.named=-0.09 other.nearer=-0.15 other.newer=-0.10 other.older=-0.16
other.one_word=-0.08 other.own_named=-0.16 other.own_quoted=0.10 other.plain=-0.16 other.prose=0.26 other.quoted=0.11
other.sizes=0.18 other.time=-0.07 other.told_beside=-0.16 other.twice=-0.26 other.unlabelled=-0.16 other.unlike=0.16
own_named=-0.29 plain=0.84 prose=0.24 quoted=0.24 record=-2.03 record.adjacent=-0.22 record.advised=-0.13
record.by_name=0.31 record.by_own_name=-0.27 record.clear=0.16 record.exchanged=0.18 record.farther=-0.12 record.id=0.08
record.inexact=-0.31 record.named=0.13 record.nearer=0.41 record.newer=-0.08 record.older=-0.23 record.one_word=-0.40
record.own_named=0.19 record.plain=0.31 record.quoted=0.19 record.sizes=-0.07 record.small=-0.23 record.sure=0.06
record.taken=-0.19 record.time=-0.06 record.told=-0.24 record.twice=0.06 record.undefended=-0.08 record.units=-0.08
record.unlabelled=0.22 record.unlike=-0.09 small=-0.18 sure=0.78 taken=-0.47 time=-0.09 told=-0.44 told_beside=-0.38
twice=0.33 undefended=-0.24 units=0.10 unlabelled=-0.17 unlike=0.07
"""
WEIGHTS = {name: float(size) for name, _, size in (entry.partition("=") for entry in _TABLE.split())}
