"""The weights of a contest between two cells. `tests/benchmarks/binding.py` writes this file."""

_TABLE = """
+above.far=-0.07 +above.mid=0.26 +above.near=0.05 +below.asked=-0.10 +below.mid=0.25 +below.near=0.10 +call.asked=-0.07
+call.far=-0.13 +call.mid=-0.26 +call.near=-0.09 +common.asked=0.09 +common.far=-0.10 +common.mid=0.09 +id.asked=0.11
+id.mid=-0.12 +id.near=0.06 +label.far=-0.16 +label.mid=-0.16 +label.near=0.53 +name.asked=0.15 +name.elsewhere=-0.39
+name.far=-0.24 +name.mid=0.15 +name.near=0.25 +number.asked=-0.14 +number.far=0.08 +number.mid=0.50 +number.near=0.38
+ring0=0.45 +ring2=0.27 +ring4=0.11 +ring5=-0.15 +ring6=-0.14 +ring7=-0.18 +row.asked=-0.15 +row.mid=0.30 +row.near=0.27
+shown=-0.20 +synonym.near=-0.30 +time.asked=-0.05 +time.far=0.29 +time.near=0.26 +title.asked=0.09 +title.near=0.33
+unsaid=-0.33 +word.asked=-0.21 +word.far=-0.22 +word.mid=-0.05 +word.near=0.35 -above.asked=0.20 -above.mid=-0.05
-below.asked=-0.07 -below.far=-0.08 -below.mid=-0.27 -below.near=-0.09 -call.asked=0.29 -call.far=-0.31 -call.near=0.08
-common.asked=0.06 -common.far=-0.09 -common.mid=-0.15 -id.mid=-0.08 -id.near=0.11 -label.asked=-0.06 -label.far=0.32
-label.mid=0.30 -label.near=-0.33 -name.asked=0.09 -name.elsewhere=0.10 -name.far=0.07 -name.mid=-0.17 -name.near=-0.13
-number.mid=-0.40 -number.near=-0.35 -ring0=-0.32 -ring1=-0.18 -ring2=-0.26 -ring3=-0.11 -ring4=-0.28 -ring5=0.15
-ring6=-0.10 -ring7=0.13 -row.asked=-0.15 -row.far=-0.08 -row.mid=-0.33 -row.near=-0.17 -shown=0.14 -time.far=-0.19
-time.mid=-0.12 -title.mid=-0.13 -unsaid=0.09 -word.asked=0.09 -word.mid=0.16 -word.near=-0.20 adjacent=0.28
advised=-0.13 by_name=0.29 by_own_name=-0.45 clear=-0.11 digits=-0.06 exchanged=0.52 farther=-0.22 field=-2.12
field.adjacent=0.62 field.advised=0.12 field.clear=-0.10 field.digits=0.23 field.distant=-0.08 field.exchanged=0.23
field.farther=-0.14 field.id=0.20 field.inexact=-0.31 field.lines=-0.06 field.listed=-0.14 field.named=0.14
field.nearer=0.09 field.one_word=0.24 field.own_named=-0.44 field.plain=0.49 field.quoted=-0.06 field.sizes=-0.13
field.taken=-0.27 field.told=-0.20 field.told_beside=-0.24 field.twice=0.47 field.undefended=-0.25 field.units=0.06
id=0.27 inexact=-0.48 listed=-0.25 named=0.27 nearer=0.40 newer=-0.15 older=-0.54 one_word=-0.27 other=-2.55
other.by_name=-0.07 other.by_own_name=-0.11 other.clear=-0.12 other.digits=-0.23 other.farther=0.10 other.inexact=0.08
other.lines=0.18 other.listed=0.07 other.named=-0.10 other.nearer=-0.23 other.newer=-0.24 other.older=-0.22
other.one_word=0.07 other.own_named=-0.16 other.own_quoted=0.33 other.plain=-0.15 other.prose=0.25 other.quoted=0.08
other.sizes=0.21 other.small=0.12 other.sure=-0.05 other.taken=0.18 other.time=-0.09 other.told_beside=-0.10
other.twice=-0.25 other.undefended=0.07 other.units=0.09 other.unlike=0.10 own_named=-0.33 own_quoted=0.09 plain=0.80
prose=0.23 quoted=0.17 record=-1.78 record.adjacent=-0.29 record.advised=-0.25 record.by_name=0.36
record.by_own_name=-0.35 record.clear=0.11 record.digits=-0.06 record.distant=0.07 record.exchanged=0.33
record.farther=-0.18 record.id=0.09 record.inexact=-0.25 record.lines=-0.08 record.listed=-0.18 record.named=0.24
record.nearer=0.54 record.newer=0.09 record.older=-0.32 record.one_word=-0.58 record.own_named=0.27
record.own_quoted=-0.21 record.plain=0.15 record.quoted=0.14 record.sizes=-0.14 record.small=-0.38 record.sure=0.14
record.taken=-0.31 record.told=-0.17 record.told_beside=-0.08 record.unlike=-0.07 sizes=-0.06 small=-0.25 sure=0.80
taken=-0.40 told=-0.39 told_beside=-0.43 twice=0.22 undefended=-0.17 units=0.16
"""
WEIGHTS = {name: float(size) for name, _, size in (entry.partition("=") for entry in _TABLE.split())}
