"""The weights of a contest between two cells. `tests/benchmarks/binding.py` writes this file."""

_TABLE = """
+above.far=-0.05 +above.mid=0.27 +below.asked=-0.08 +below.mid=0.21 +below.near=0.14 +call.asked=-0.08 +call.far=-0.10
+call.mid=-0.31 +call.near=-0.10 +common.asked=0.15 +common.far=-0.10 +common.mid=0.11 +common.near=0.06 +id.far=0.06
+id.mid=-0.12 +id.near=0.09 +label.asked=0.09 +label.far=-0.18 +label.mid=-0.14 +label.near=0.53 +name.asked=0.13
+name.elsewhere=-0.46 +name.far=-0.06 +name.mid=0.11 +name.near=0.20 +number.asked=-0.10 +number.far=0.13
+number.mid=0.50 +number.near=0.43 +ring0=0.47 +ring2=0.30 +ring5=-0.20 +ring6=-0.11 +ring7=-0.18 +row.asked=-0.23
+row.mid=0.33 +row.near=0.23 +shown=-0.19 +synonym.near=-0.31 +time.far=0.19 +time.near=0.27 +title.far=0.09
+title.near=0.37 +unsaid=-0.42 +word.asked=-0.20 +word.far=-0.13 +word.mid=-0.18 +word.near=0.31 -above.asked=0.14
-above.far=-0.07 -above.mid=-0.11 -below.asked=-0.15 -below.mid=-0.31 -below.near=-0.15 -call.asked=0.35 -call.far=-0.28
-call.mid=-0.08 -call.near=0.05 -common.asked=0.08 -common.far=-0.16 -common.mid=-0.10 -id.asked=0.07 -id.mid=-0.08
-id.near=0.14 -label.far=0.26 -label.mid=0.40 -label.near=-0.38 -name.asked=0.05 -name.mid=-0.19 -number.far=-0.10
-number.mid=-0.32 -number.near=-0.36 -ring0=-0.25 -ring1=-0.12 -ring2=-0.26 -ring3=-0.14 -ring4=-0.30 -ring5=0.06
-ring7=0.17 -row.asked=-0.10 -row.mid=-0.41 -row.near=-0.20 -shown=0.15 -synonym.near=-0.06 -time.far=-0.19
-time.mid=-0.17 -time.near=-0.19 -title.mid=-0.10 -title.near=0.13 -unsaid=0.17 -word.asked=0.13 -word.mid=0.13
adjacent=0.29 advised=-0.06 by_name=0.30 by_own_name=-0.39 distant=0.06 exchanged=0.57 farther=-0.17 field=-2.28
field.adjacent=0.58 field.advised=0.14 field.clear=-0.06 field.digits=0.16 field.distant=-0.11 field.exchanged=0.31
field.farther=-0.11 field.id=0.12 field.inexact=-0.30 field.listed=-0.23 field.named=0.13 field.nearer=0.15
field.one_word=0.23 field.own_named=-0.36 field.plain=0.54 field.sizes=-0.16 field.taken=-0.27 field.told=-0.16
field.told_beside=-0.19 field.told_near=-0.06 field.twice=0.49 field.undefended=-0.27 id=0.21 inexact=-0.50 listed=-0.24
named=0.19 nearer=0.49 newer=-0.13 older=-0.39 one_word=-0.30 other=-2.90 other.by_name=-0.13 other.by_own_name=-0.11
other.digits=-0.19 other.distant=0.11 other.farther=0.08 other.inexact=0.11 other.lines=0.15 other.named=-0.13
other.nearer=-0.13 other.newer=-0.27 other.older=-0.20 other.own_named=-0.20 other.own_quoted=0.29 other.plain=-0.16
other.prose=0.22 other.sizes=0.29 other.small=0.08 other.taken=0.12 other.time=-0.11 other.told=0.06
other.told_beside=-0.09 other.twice=-0.34 other.undefended=0.11 other.units=0.10 other.unlike=0.12 own_named=-0.30
own_quoted=0.14 plain=0.78 prose=0.26 quoted=0.15 record=-2.06 record.adjacent=-0.28 record.advised=-0.22
record.by_name=0.43 record.by_own_name=-0.28 record.clear=0.09 record.distant=0.06 record.exchanged=0.27
record.farther=-0.14 record.id=0.10 record.inexact=-0.31 record.lines=-0.08 record.named=0.20 record.nearer=0.48
record.newer=0.14 record.older=-0.19 record.one_word=-0.51 record.own_named=0.27 record.own_quoted=-0.11
record.plain=0.10 record.quoted=0.20 record.sizes=-0.18 record.small=-0.33 record.sure=0.10 record.taken=-0.32
record.told=-0.25 record.told_beside=-0.08 record.twice=0.11 record.unlabelled=0.05 record.unlike=-0.14 sizes=-0.05
small=-0.22 sure=0.77 taken=-0.46 time=-0.10 told=-0.36 told_beside=-0.37 twice=0.26 undefended=-0.11 units=0.18
"""
WEIGHTS = {name: float(size) for name, _, size in (entry.partition("=") for entry in _TABLE.split())}
