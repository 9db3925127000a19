"""Lines, scales, rasters and colours, with no widget."""
