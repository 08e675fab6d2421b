"""Pays refunds. No contract covers this file."""


def refund(db, gateway, order):
    earlier = db.refunds.find_one(order=order.id)
    if earlier:
        return earlier
    receipt = gateway.refund(order.card, order.total)
    db.refunds.insert(order=order.id, receipt=receipt)
    return receipt
