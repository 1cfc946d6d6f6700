"""The weights of a contest between two cells. `tests/benchmarks/binding.py` writes this file."""

_TABLE = """
+above.far=-0.07 +above.mid=0.28 +below.asked=-0.09 +below.mid=0.22 +below.near=0.14 +call.asked=-0.08 +call.far=-0.11
+call.mid=-0.30 +call.near=-0.10 +common.asked=0.13 +common.far=-0.10 +common.mid=0.12 +common.near=0.07 +id.far=0.06
+id.mid=-0.11 +id.near=0.09 +label.far=-0.19 +label.mid=-0.14 +label.near=0.54 +name.asked=0.14 +name.elsewhere=-0.46
+name.far=-0.07 +name.mid=0.11 +name.near=0.20 +number.asked=-0.10 +number.far=0.12 +number.mid=0.50 +number.near=0.43
+ring0=0.47 +ring2=0.31 +ring5=-0.19 +ring6=-0.12 +ring7=-0.19 +row.asked=-0.21 +row.mid=0.34 +row.near=0.23
+shown=-0.19 +synonym.near=-0.31 +time.far=0.19 +time.near=0.27 +title.asked=0.08 +title.far=0.09 +title.near=0.36
+unsaid=-0.41 +word.asked=-0.20 +word.far=-0.13 +word.mid=-0.17 +word.near=0.32 -above.asked=0.15 -above.far=-0.06
-above.mid=-0.09 -above.near=-0.06 -below.asked=-0.15 -below.mid=-0.31 -below.near=-0.14 -call.asked=0.34
-call.far=-0.30 -call.mid=-0.10 -common.asked=0.09 -common.far=-0.17 -common.mid=-0.09 -id.asked=0.07 -id.mid=-0.07
-id.near=0.12 -label.asked=-0.07 -label.far=0.27 -label.mid=0.40 -label.near=-0.37 -name.mid=-0.19 -number.far=-0.08
-number.mid=-0.33 -number.near=-0.35 -ring0=-0.25 -ring1=-0.14 -ring2=-0.28 -ring3=-0.12 -ring4=-0.30 -ring6=-0.05
-ring7=0.17 -row.mid=-0.40 -row.near=-0.20 -shown=0.14 -synonym.near=-0.07 -time.far=-0.19 -time.mid=-0.17
-time.near=-0.18 -title.mid=-0.10 -title.near=0.13 -unsaid=0.16 -word.asked=0.10 -word.mid=0.13 adjacent=0.28
by_name=0.30 by_own_name=-0.38 distant=0.08 exchanged=0.57 farther=-0.18 field=-2.32 field.adjacent=0.58
field.advised=0.13 field.clear=-0.10 field.digits=0.16 field.distant=-0.09 field.exchanged=0.31 field.farther=-0.12
field.id=0.13 field.inexact=-0.29 field.listed=-0.23 field.named=0.12 field.nearer=0.15 field.one_word=0.23
field.own_named=-0.37 field.plain=0.53 field.sizes=-0.17 field.sure=0.10 field.taken=-0.26 field.told=-0.16
field.told_beside=-0.19 field.told_near=-0.06 field.twice=0.50 field.undefended=-0.19 field.units=0.05 id=0.21
inexact=-0.51 listed=-0.25 named=0.19 nearer=0.49 newer=-0.12 older=-0.39 one_word=-0.28 other=-2.86 other.by_name=-0.12
other.by_own_name=-0.11 other.digits=-0.19 other.distant=0.10 other.farther=0.07 other.inexact=0.10 other.lines=0.16
other.named=-0.12 other.nearer=-0.12 other.newer=-0.24 other.older=-0.21 other.own_named=-0.21 other.own_quoted=0.29
other.plain=-0.16 other.prose=0.22 other.sizes=0.28 other.small=0.07 other.sure=-0.07 other.taken=0.11 other.time=-0.11
other.told=0.06 other.told_beside=-0.08 other.twice=-0.35 other.units=0.09 other.unlike=0.12 own_named=-0.30
own_quoted=0.15 plain=0.76 prose=0.27 quoted=0.15 record=-2.03 record.adjacent=-0.28 record.advised=-0.22
record.by_name=0.42 record.by_own_name=-0.27 record.clear=0.09 record.distant=0.06 record.exchanged=0.27
record.farther=-0.14 record.id=0.10 record.inexact=-0.32 record.lines=-0.08 record.listed=-0.05 record.named=0.20
record.nearer=0.47 record.newer=0.13 record.older=-0.19 record.one_word=-0.52 record.own_named=0.27
record.own_quoted=-0.11 record.plain=0.09 record.quoted=0.20 record.sizes=-0.16 record.small=-0.32 record.sure=0.12
record.taken=-0.32 record.told=-0.26 record.told_beside=-0.09 record.twice=0.11 record.undefended=0.06
record.unlabelled=0.06 record.unlike=-0.13 small=-0.22 sure=0.84 taken=-0.46 time=-0.10 told=-0.36 told_beside=-0.36
twice=0.26 undefended=-0.18 units=0.17 unlabelled=0.05
"""
WEIGHTS = {name: float(size) for name, _, size in (entry.partition("=") for entry in _TABLE.split())}
