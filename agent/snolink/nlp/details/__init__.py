"""What a note says about a finding beyond its name: where, how severe, which stage, since when and until when.

Plain rules read the words next to a mention, and `timeline.py` weighs the times that stand farther off. Where the
words leave a doubt, they give nothing.
"""
