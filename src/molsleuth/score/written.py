"""How probable the IR transformer finds some isomers, as further evidence on them."""

from collections.abc import Sequence

import numpy as np
from rdkit import Chem

from molsleuth.chem.graph import graphs_of
from molsleuth.chem.structure import parse_smiles
from molsleuth.evidence import IrSpectrum
from molsleuth.models.ir_transformer import IrTransformer
from molsleuth.models.smiles.grammar import decoder_inputs
from molsleuth.models.smiles.tokenise import tokenise
from molsleuth.score import fitted

JUDGED = 12
"""So many of the best candidates are judged; the rest count as the worst of those."""


def transformer_scores(model: IrTransformer, ir: IrSpectrum, smiles: Sequence[str]) -> np.ndarray:
    """At most 0, for isomers given from the best down. All 0 where it knows too little."""
    # It learned each molecule in the order of its canonical SMILES.
    texts = (Chem.MolToSmiles(parse_smiles(one), isomericSmiles=False) for one in smiles[:JUDGED])
    graphs = graphs_of(map(parse_smiles, texts))
    tokens, lengths, counts = tokenise(graphs)
    if graphs.starts[1] > model.largest or not lengths.all() or (counts != counts[0]).any():
        return np.zeros(len(smiles))
    chances, _ = model.write(decoder_inputs(tokens, counts), model.read(ir, counts[0]))
    each = np.take_along_axis(chances, tokens[..., None], 2)[..., 0]
    totals = (each * (np.arange(tokens.shape[1]) < lengths[:, None])).sum(1)
    totals = np.pad(totals, (0, len(smiles) - len(totals)), "minimum") - totals.max()
    return fitted.weigh("transformer", {"log_chance": 1}) * totals
