belief network "farm"
node Season {
  name : "Time of year";
  type : discrete [ 2 ] = { "dry", "wet" };
}
node Soil {
  type : discrete [ 3 ] = { "clay", "loam", "sand" };
  position : (10, 20);
}
node Crop {
  type : discrete [ 2 ] = { "good", "poor" };
}
probability ( Season ) {
  0.25, 0.75;
}
probability ( Soil ) {
  0.5, 0.3, 0.2;
}
probability ( Crop | Season, Soil ) {
  (0, 0) : 0.1, 0.9;
  (1, 0) : 0.4, 0.6;
  (0, 1) : 0.2, 0.8;
  (1, 1) : 0.55, 0.45;
  (0, 2) : 0.3, 0.7;
  default : 0.65, 0.35;
}
