"""The weights of a contest between two cells. `tests/benchmarks/binding.py` writes this file."""

_TABLE = """
+above.far=-0.17 +above.mid=0.25 +below.asked=-0.06 +below.far=-0.08 +below.mid=0.12 +below.near=-0.10 +call.asked=0.07
+call.mid=-0.29 +call.near=-0.07 +common.far=-0.14 +common.near=0.08 +id.mid=-0.17 +id.near=0.18 +label.asked=-0.21
+label.far=-0.21 +label.mid=-0.19 +label.near=0.55 +name.asked=0.19 +name.elsewhere=-0.44 +name.far=-0.13 +name.mid=0.09
+name.near=0.21 +number.asked=-0.11 +number.far=0.15 +number.mid=0.51 +number.near=0.39 +ring0=0.64 +ring2=0.24
+ring5=-0.06 +ring6=-0.24 +ring7=-0.13 +row.asked=-0.19 +row.mid=0.36 +row.near=0.32 +synonym.near=-0.22 +time.far=0.21
+time.mid=0.10 +time.near=0.25 +title.asked=0.11 +title.far=0.24 +title.mid=0.10 +title.near=0.50 +unsaid=-0.52
+word.asked=-0.08 +word.far=-0.15 +word.mid=-0.14 +word.near=0.12 -above.asked=0.08 -above.far=-0.08 -above.mid=-0.20
-above.near=-0.06 -below.asked=-0.09 -below.far=0.10 -below.mid=-0.25 -below.near=0.11 -call.asked=0.21 -call.far=-0.15
-call.mid=-0.08 -common.mid=-0.06 -common.near=-0.24 -id.asked=0.11 -id.far=-0.11 -id.mid=-0.10 -label.asked=0.08
-label.far=0.22 -label.mid=0.43 -label.near=-0.33 -name.asked=0.09 -name.elsewhere=0.09 -name.far=-0.17 -name.mid=-0.14
-number.asked=0.05 -number.far=-0.17 -number.mid=-0.26 -number.near=-0.36 -ring0=-0.34 -ring1=-0.19 -ring2=-0.20
-ring3=-0.09 -ring4=-0.17 -ring5=0.09 -ring6=-0.06 -ring7=0.15 -row.asked=-0.10 -row.mid=-0.34 -row.near=-0.25
-shown=-0.05 -synonym.near=-0.12 -time.asked=-0.06 -time.far=-0.19 -time.mid=-0.05 -time.near=-0.07 -title.near=0.11
-unsaid=0.17 -word.asked=0.12 -word.far=0.11 adjacent=0.23 advised=-0.17 by_name=0.31 by_own_name=-0.38 clear=0.10
digits=-0.05 exchanged=0.61 farther=-0.24 field=-2.13 field.adjacent=0.55 field.advised=0.08 field.digits=0.18
field.exchanged=0.47 field.farther=-0.22 field.inexact=-0.10 field.lines=-0.11 field.listed=-0.33 field.named=0.09
field.nearer=0.10 field.own_named=-0.37 field.plain=0.35 field.quoted=-0.06 field.sizes=-0.06 field.taken=-0.29
field.told=-0.23 field.told_beside=-0.21 field.twice=0.48 field.undefended=-0.22 field.units=0.15 field.unlabelled=-0.19
id=0.05 inexact=-0.36 lines=0.10 listed=-0.24 nearer=0.34 newer=-0.17 older=-0.41 other=-2.93 other.by_own_name=-0.08
other.digits=-0.15 other.farther=0.14 other.lines=0.18 other.listed=0.15 other.named=-0.06 other.nearer=-0.19
other.newer=-0.09 other.older=-0.08 other.own_named=-0.14 other.own_quoted=0.09 other.plain=-0.11 other.prose=0.23
other.quoted=0.15 other.sizes=0.12 other.time=-0.07 other.told_beside=-0.15 other.twice=-0.24 other.unlabelled=-0.20
other.unlike=0.16 own_named=-0.29 plain=0.80 prose=0.30 quoted=0.25 record=-2.18 record.adjacent=-0.33
record.advised=-0.22 record.by_name=0.31 record.by_own_name=-0.30 record.clear=0.13 record.digits=-0.09
record.exchanged=0.13 record.farther=-0.16 record.id=0.07 record.inexact=-0.29 record.nearer=0.43 record.newer=-0.08
record.older=-0.32 record.own_named=0.21 record.own_quoted=-0.08 record.plain=0.27 record.quoted=0.16 record.small=-0.21
record.sure=-0.06 record.taken=-0.17 record.time=-0.05 record.told=-0.37 record.told_near=0.05 record.twice=0.15
record.units=-0.14 record.unlabelled=0.23 sizes=0.06 small=-0.16 sure=0.69 taken=-0.44 time=-0.10 told=-0.56
told_beside=-0.38 twice=0.39 undefended=-0.22 units=0.05 unlabelled=-0.16 unlike=0.13
"""
WEIGHTS = {name: float(size) for name, _, size in (entry.partition("=") for entry in _TABLE.split())}
