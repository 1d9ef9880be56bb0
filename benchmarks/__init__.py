"""Measurements that need a checkout. `bocpd bench`, which any install has, is in the package.

suites    the calls that are compared across commits, by the gate, asv and test_calls.py
gate      fails a change that slows one of them
figures   measures the manual's tables again
tuning    derives and checks the tuned constants
"""
