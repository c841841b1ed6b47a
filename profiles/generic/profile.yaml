# An autofocus profile. Each key's name ends in its unit, if it has one.
format_version: 1
name: generic
description: Any camera's preview. Gives blur, but no dioptres and no sign.
# What the filters read: preview (a developed picture) or raw (a mosaic).
input: preview
# Whether one frame can tell near from far. If not, sign and LPMR are 0.
sign_known: false
# Where each value comes from: measured, published or assumed.
origins: {}
