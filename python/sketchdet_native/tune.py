import os
def T(name, value):
    return type(value)(float(os.environ.get("T_" + name, value)))
