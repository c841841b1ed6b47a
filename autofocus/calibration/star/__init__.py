"""A lens's OTF and aberrations from a Siemens star: Burge & Geisler 2012, section 2.2."""
