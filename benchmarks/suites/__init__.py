"""What is measured. asv imports every module here, beside the commit under test."""
