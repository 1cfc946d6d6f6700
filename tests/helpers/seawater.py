"""A real PHREEQC report of about 600,000 characters, and its values as PHREEQC itself hands them over."""

from functools import cache

from phreeqc import Phreeqc

STEPS = 78
INPUT = f"""
SOLUTION 1 Seawater
    units ppm
    pH 8.22
    Ca 412.3
    Mg 1291.8
    Na 10768
    K 399.1
    Cl 19353
    Alkalinity 141.682 as HCO3
    S(6) 2712
EQUILIBRIUM_PHASES 1
    Calcite 0 1
    CO2(g) -2.0 1
REACTION_TEMPERATURE 1
    5 {4 + STEPS} in {STEPS} steps
SELECTED_OUTPUT
    -saturation_indices Gypsum
USER_PUNCH
    -headings density volume
    10 PUNCH RHO, SOLN_VOL
END
"""
QUANTITIES = {
    "The pH": ("pH", 3, ""),
    "The density": ("density", 5, " g/cm³"),
    "The volume": ("volume", 5, " L"),
    "The saturation index of gypsum": ("si_Gypsum", 2, ""),
}
"""Each with its column, the decimals that the report prints, and its unit."""


@cache
def simulation():
    """The report, and the columns of exact values, in which a step's number is its position."""
    phreeqc = Phreeqc()
    phreeqc.LoadBuiltInDatabase("phreeqc.dat")
    phreeqc.SetOutputStringOn(True)
    assert phreeqc.RunString(INPUT) == 0, phreeqc.GetErrorString()
    return phreeqc.GetOutputString(), phreeqc.GetSelectedOutput()
